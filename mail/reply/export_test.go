package reply

// HTML renders Markdown that comes with no images.
func HTML(markdown string) string { return render(markdown, nil) }
