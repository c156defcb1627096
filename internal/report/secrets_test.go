package report

import "testing"

func TestWithoutSecrets(t *testing.T) {
	for text, want := range map[string]string{
		`umbridge = "https://me:pw@host/x?token=abc&v=1"`: `umbridge = "https://(hidden)@host/x?token=(hidden)&v=1"`,
		`command = "LICENSE_KEY=a-1 solve --password b2"`: `command = "LICENSE_KEY=(hidden) solve --password (hidden)"`,
		`command = "MY_SECRET='a b' API_KEY=\"c d\" go"`:  `command = "MY_SECRET=(hidden) API_KEY=(hidden) go"`,
		`curl -H "Authorization: Bearer x.y" host`:        `curl -H "Authorization: Bearer (hidden)" host`,
		`tokens = { min = 1, max = 9 }`:                   `tokens = { min = 1, max = 9 }`,
		`command = "solve --token $TOKEN"`:                `command = "solve --token $TOKEN"`,
	} {
		if got := WithoutSecrets(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
