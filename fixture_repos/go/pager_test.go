package pager

import (
	"reflect"
	"testing"
)

func TestCountRoundsUp(t *testing.T) {
	if got := Count(5, 2); got != 3 {
		t.Errorf("Count(5, 2) = %d, want 3", got)
	}
}

func TestPageReturnsItsItems(t *testing.T) {
	got := Page([]string{"a", "b", "c", "d"}, 2, 2)
	if want := []string{"c", "d"}; !reflect.DeepEqual(got, want) {
		t.Errorf("Page = %v, want %v", got, want)
	}
}

func TestPagePastTheEndIsNil(t *testing.T) {
	if got := Page([]string{"a", "b"}, 2, 2); got != nil {
		t.Errorf("Page = %v, want nil", got)
	}
}
