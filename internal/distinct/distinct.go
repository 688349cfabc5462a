// Package distinct builds short lists that hold each item once, in the order in which the items came.
package distinct

import "slices"

// Append appends the items that list does not hold yet.
func Append[T comparable](list []T, items ...T) []T {
	return AppendBy(list, func(item T) T { return item }, items...)
}

// AppendBy appends the items whose keys list does not hold yet.
func AppendBy[T any, K comparable](list []T, key func(T) K, items ...T) []T {
	for _, item := range items {
		if !slices.ContainsFunc(list, func(held T) bool { return key(held) == key(item) }) {
			list = append(list, item)
		}
	}
	return list
}
