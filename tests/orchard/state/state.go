package state

type Basket struct {
	Count int
	Note  string
	Picks []Pick
}

type Pick struct {
	ID   int
	Kind string
}

func NewBasket() Basket { return Basket{} }
