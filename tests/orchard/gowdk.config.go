package orchard

import "example.com/gowdk"

var Config = gowdk.Config{
	AppName: "Orchard",
	Source: gowdk.SourceConfig{
		Include: []string{"pages/**/*.gwdk", "widgets/*.gwdk"},
		Exclude: []string{"**/draft-*.gwdk"},
	},
}
