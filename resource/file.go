package resource

type file struct{ name string }
type origin struct {
	file *file
	line int
}
