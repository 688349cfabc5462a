package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// minFragment is the length below which a piece of base64 would be met by chance.
const minFragment = 8

// lineBreaks takes out what a search ignores, since programs wrap base64 and change the ends of lines.
var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

// spellingsOf returns the ways in which a program commonly prints a value.
func spellingsOf(value string) []string {
	query := url.QueryEscape(value)
	hexadecimal := hex.EncodeToString([]byte(value))
	spellings := []string{
		lineBreaks.Replace(value),
		query,
		strings.ReplaceAll(query, "+", "%20"),
		url.PathEscape(value),
		strings.TrimPrefix(url.UserPassword("", value).String(), ":"),
		hexadecimal,
		strings.ToUpper(hexadecimal),
	}
	spellings = append(spellings, jsonSpellings(value)...)
	spellings = append(spellings, base64Spellings(base64.StdEncoding, value)...)
	spellings = append(spellings, base64Spellings(base64.URLEncoding, value)...)
	slices.Sort(spellings)
	return slices.DeleteFunc(slices.Compact(spellings), func(spelling string) bool { return spelling == "" })
}

// jsonSpellings returns the value as it stands in a JSON string. Encoders differ in whether they escape
// a slash, and the characters that HTML gives a meaning.
func jsonSpellings(value string) []string {
	var spellings []string
	for _, escapesHTML := range []bool{false, true} {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(escapesHTML)
		if err := encoder.Encode(value); err != nil {
			continue
		}
		inner := strings.TrimSuffix(strings.TrimPrefix(text.String(), `"`), "\"\n")
		spellings = append(spellings, inner, strings.ReplaceAll(inner, "/", `\/`))
	}
	return spellings
}

// base64Spellings returns the value in base64, alone and within a longer text such as the USER:PASSWORD of Basic
// authentication. There it can start at any of three offsets, and shares a character with each neighbour.
func base64Spellings(encoding *base64.Encoding, value string) []string {
	const bitsInByte = 8
	const bitsInCharacter = 6
	spellings := []string{encoding.EncodeToString([]byte(value))}
	for offset := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
		start := (offset*bitsInByte + bitsInCharacter - 1) / bitsInCharacter
		end := (offset + len(value)) * bitsInByte / bitsInCharacter
		if end-start >= minFragment {
			spellings = append(spellings, encoded[start:end])
		}
	}
	return spellings
}
