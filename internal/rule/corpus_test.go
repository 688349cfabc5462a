package rule_test

import (
	"testing"

	"fleet/internal/rule"
	"fleet/internal/test/ruletest"
)

func TestTheModelAgreesWithTheRecordedVerdicts(t *testing.T) {
	t.Parallel()
	site := ruletest.NewSampleSite(t)
	cases := site.Corpus(t)
	decided := 0
	for _, c := range cases {
		verdict := c.Policy.Set(site).Judge(c.Call())
		if verdict.Allowed == rule.Unknown {
			continue
		}
		decided++
		for build, allowed := range c.Allowed {
			if allowed != (verdict.Allowed == rule.Yes) {
				t.Errorf("%.200q: the model says %s, since %s; %s disagrees\nunder %.200s",
					c.Call(), verdict.Allowed, verdict.Because(), build, c.Policy.Allow)
			}
		}
	}
	if decided*3 < len(cases)*2 {
		t.Errorf("the model decides only %d of %d cases", decided, len(cases))
	}
}
