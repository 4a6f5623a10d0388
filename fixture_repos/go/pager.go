// Package pager cuts a list into pages.
package pager

// Count returns how many pages of the given size hold total items.
func Count(total, size int) int {
	if size < 1 {
		return 0
	}
	return (total + size - 1) / size
}

// Page returns the items of a page, counted from 1, or nil if there is no such page.
func Page(items []string, number, size int) []string {
	if number < 1 || number > Count(len(items), size) {
		return nil
	}
	start := (number - 1) * size
	end := start + size
	return items[start:end]
}
