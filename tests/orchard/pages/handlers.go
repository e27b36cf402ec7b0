package pages

import "net/http"

type log struct{}

// Record is a method here, and a handler below.
func (log) Record() {}

func Record(w http.ResponseWriter, r *http.Request) {}

func Totals(w http.ResponseWriter, r *http.Request) {}
