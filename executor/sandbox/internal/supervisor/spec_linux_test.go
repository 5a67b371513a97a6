package supervisor

import (
	"reflect"
	"testing"
)

func TestSpecArrivesWhole(t *testing.T) {
	want := Spec{
		Path: "/a b", Dir: "3 ", Args: []string{"", "x\n"}, Env: []string{"A=\xff"}, Seccomp: "\x00\x06 ", Rlimit: 1 << 40, Port: 9443,
		Root: "/r", Scratch: "/s", Devices: []string{"/dev/null"}, Mounts: []Mount{{"/a", "/b", true}, {Target: "/c"}},
		TempSize: 7, OwnNetwork: true, User: 65534,
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() {
			t.Errorf("the test leaves out %s", field.Name)
		}
	}
	message := want.Encode()
	if got, err := decode(message); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for cut := range message {
		if _, err := decode(message[:cut]); err == nil {
			t.Errorf("%q passed for a spec", message[:cut])
		}
	}
}
