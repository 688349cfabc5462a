package claude

import (
	"slices"
	"strconv"
)

// The flags by which a headless build limits itself.
const (
	MaxTurnsFlag  = "--max-turns"
	MaxBudgetFlag = "--max-budget-usd"
)

// Cap makes the arguments hold flag with a number above zero and at most ceiling, and returns that number.
// A lower number that is there already stays. replaced holds the values that asked for more, or were no such number.
func (a *Arguments) Cap(flag string, ceiling float64) (amount float64, replaced []string) {
	amount = ceiling
	for _, option := range a.Options {
		if option.Name != flag {
			continue
		}
		for _, value := range option.Values {
			asked, err := strconv.ParseFloat(value, 64)
			// A build would cut a part of a turn down to none, which means no limit.
			isUsable := err == nil && asked > 0 && (flag != MaxTurnsFlag || asked >= 1)
			if isUsable && asked <= ceiling {
				amount = min(amount, asked)
			} else {
				replaced = append(replaced, value)
			}
		}
	}

	value := strconv.FormatFloat(amount, 'f', -1, 64)
	capped := Option{Name: flag, Values: []string{value}, words: []string{flag, value}}
	if !a.Has(flag) {
		a.Options = slices.Insert(a.Options, 0, capped)
	}
	// The flag keeps its place, since a list before it would otherwise swallow a prompt after it.
	a.Kept = nil
	for i, option := range a.Options {
		if option.Name == flag {
			a.Options[i] = capped
		}
		a.Kept = append(a.Kept, a.Options[i].words...)
	}
	return amount, replaced
}
