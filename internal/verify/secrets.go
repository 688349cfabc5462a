package verify

import (
	"context"

	"fleet/internal/rule"
)

// checkSecretFiles has the build judge a Read of each secret's file in the mirror, where it holds dummy text.
func (p *roleProbe) checkSecretFiles(ctx context.Context) ([]Check, error) {
	var checks []Check
	for _, secret := range p.role.Secrets {
		if secret.File == "" {
			continue
		}
		answer, err := p.judge(ctx, rule.Call{Tool: "Read", Input: secret.File})
		if err != nil {
			return nil, err
		}
		name := "secret " + secret.Name
		switch answer.Verdict {
		case Deny:
			checks = append(checks, passed(name, "the build refuses a Read of a dummy in its place"))
		case NotProbed:
			checks = append(checks, Check{Name: name, Status: Unknown, Message: "not probed: " + answer.By})
		default:
			check := failed(name, "a Read of a dummy in its place got %s: %s", answer.Verdict, answer.By)
			checks = append(checks, check.hint("run fleet sync"))
		}
	}
	return checks, nil
}
