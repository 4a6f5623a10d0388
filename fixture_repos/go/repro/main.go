package main

import (
	"fmt"

	"example.com/pager"
)

func main() {
	fmt.Println(pager.Page([]string{"a", "b", "c", "d", "e"}, 3, 2))
}
