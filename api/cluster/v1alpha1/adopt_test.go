package v1alpha1

import "testing"

func TestInvites(t *testing.T) {
	for annotation, want := range map[string]bool{
		"App/shop": true, "app/shop": true, " App/shop\n": true, "*": true,
		"": false, "true": false, "shop": false, "App/": false, "App/*": false, "App/shop2": false, "Object/shop": false,
	} {
		if got := Invites(annotation, "App", "shop"); got != want {
			t.Errorf("%q gives %v", annotation, got)
		}
	}
}
