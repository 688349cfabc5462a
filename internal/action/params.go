package action

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"fleet/internal/policy"
)

// CompilePattern returns an expression that matches a value only if a parameter's pattern matches all of it.
func CompilePattern(pattern string) (*regexp.Regexp, error) {
	// On its own first, since a pattern such as `a)|(b` would compile between the anchors and escape them.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`\A(?:` + pattern + `)\z`)
}

// checkParams refuses values that are unknown, missing or outside their limits. No reason repeats a value.
func checkParams(params []policy.Param, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !hasParam(params, name) {
			return Refusef("the action has no parameter %.40q; it takes %s", name, paramNames(params))
		}
	}
	for _, param := range params {
		value, isGiven := values[param.Name]
		switch {
		case param.Optional && value == "":
		case !isGiven:
			return Refusef("the parameter %s is missing", param.Name)
		default:
			if err := checkLimits(param, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func paramNames(params []policy.Param) string {
	if len(params) == 0 {
		return "none"
	}
	var names []string
	for _, param := range params {
		names = append(names, param.Name)
	}
	return strings.Join(names, ", ")
}

func checkLimits(param policy.Param, value string) error {
	if length := utf8.RuneCountInString(value); length > param.MaxLength {
		const reason = "the parameter %s has %d characters, and may have at most %d"
		return Refusef(reason, param.Name, length, param.MaxLength)
	}
	if len(param.OneOf) > 0 && !slices.Contains(param.OneOf, value) {
		return Refusef("the parameter %s must be one of: %s", param.Name, strings.Join(param.OneOf, ", "))
	}
	if param.Pattern == "" {
		return nil
	}
	pattern, err := CompilePattern(param.Pattern)
	if err != nil {
		return fmt.Errorf("the pattern of the parameter %s is not valid: %w", param.Name, err)
	}
	if !pattern.MatchString(value) {
		return Refusef("the whole of the parameter %s must match the pattern %s", param.Name, param.Pattern)
	}
	return nil
}
