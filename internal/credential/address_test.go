package credential_test

import (
	"testing"

	"fleet/internal/credential"
)

func TestOnlyAnAddressOfKnownPartsIsPlain(t *testing.T) {
	for text, want := range map[string]bool{
		"no address": true,
		"https://a.test,http://b.test:3000/go|direct":         true,
		"https://a.test/api/v4/projects/123456789/packages":   true,
		"https://a.test/_packaging/MyCompanyFeed/k8s/@scope/": true,
		"postgres://localhost/shop?sslmode=disable":           true,
		"ssh://git@a.test/shop.git":                           true,
		"file:///store/0a1b2c3d4e5f6071/go":                   true,

		"https://a.test/?t=dummy":                             false,
		"https://a.test/?dummy":                               false,
		"https://a.test/?ref=main&t=dummy":                    false,
		"https://a.test/?ref=xKqTzPwLmNbVcRsD":                false,
		"https://a.test/qzjxkvbwpfmghdlrtnscyq":               false,
		"https://a.test/#dummy":                               false,
		"https://a.test/go;t=dummy":                           false,
		"https://a.test/xKqTzPwLmNbVcRsD/go":                  false,
		"https://a.test/0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9": false,
		"https://a.test,https://b.test?t=dummy":               false,
		"https://dummy@a.test":                                false,
		"https://me,too:dummy@a.test":                         false,
		"ssh://git:dummy@a.test":                              false,
		"https://a.test/%zz":                                  false,
	} {
		if got := credential.AddressesArePlain(text); got != want {
			t.Errorf("AddressesArePlain(%q) = %t", text, got)
		}
	}
}
