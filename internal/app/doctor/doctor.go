// Package doctor finds out what fnpipe can do on this machine and in a cluster. It changes nothing.
package doctor

// State says how well a part works.
type State string

// The states of a part.
const (
	OK      State = "ok"
	Limited State = "limited"
	Missing State = "missing"
	Unknown State = "unknown"
)

// Finding is the state of one part.
type Finding struct {
	// Group is executor, builder or cluster.
	Group  string `json:"group"`
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	// Remedy says how to get a part that is not OK.
	Remedy string `json:"remedy,omitempty"`
}

type findings struct {
	group string
	all   []Finding
}

func (f *findings) add(name string, state State, detail, remedy string) {
	f.all = append(f.all, Finding{f.group, name, state, detail, remedy})
}

// check adds a part that is missing if there is an error, and otherwise works.
func (f *findings) check(name string, err error, detail, remedy string) {
	if err != nil {
		f.add(name, Missing, err.Error(), remedy)
	} else {
		f.add(name, OK, detail, "")
	}
}
