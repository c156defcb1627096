package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/sonde/internal/testenv"
)

const markupStudy = `
budget = 10
[inputs]
x = { min = 0, max = 1, unit = "</text><img src=/unit>" }
kind = { values = ["<img src=/label>", "plain"] }
[simulator]
command = "if awk 'BEGIN { exit {{x}} < 0.7 }'; then echo '<script>fetch(\"/reason\")</script>'; else echo {{x}}; fi"
[outputs]
y = { unit = "<img src=/output>" }
[goal]
type = "quantile"
level = 0.5
`

// checker shows the report without its own policy against loading, so that only the escaping is on trial.
const checker = `<iframe src="/report" onload="
  const page = this.contentDocument, images = [...page.images];
  document.body.textContent = 'scripts=' + page.scripts.length + ' drawn=' + (images.length > 2 && images.every(i => i.naturalWidth > 0)) +
    ' overflows=' + (page.documentElement.scrollWidth > 360) + ' ' + page.body.innerText" width="360"></iframe>`

func TestReportInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	testenv.Need(t, "chromium", "awk")
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "study.toml")
	if err := os.WriteFile(path, []byte(markupStudy), 0o644); err != nil {
		t.Fatal(err)
	}
	if printed, err := exec.Command("sonde", "run", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	report, err := exec.Command("sonde", "report", path, "-o", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	if outside := regexp.MustCompile(`(src|href)="[^d]|url\(|@import`).Find(report); outside != nil {
		t.Errorf("the report refers to %s", outside)
	}
	var strays atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = w.Write([]byte(`<!DOCTYPE html><link rel="icon" href="data:,">` + checker))
		case "/report":
			_, _ = w.Write(bytes.Replace(report, []byte("Content-Security-Policy"), []byte("none"), 1))
		default:
			strays.Add(1)
		}
	}))
	defer server.Close()
	browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--enable-logging=stderr",
		"--user-data-dir="+filepath.Join(folder, "profile"), "--dump-dom", server.URL)
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	var log strings.Builder
	browser.Stderr = &log
	shown, err := browser.Output()
	if err != nil || strays.Load() > 0 || strings.Contains(log.String(), ":CONSOLE") {
		t.Fatalf("%v after %d stray requests:\n%s", err, strays.Load(), &log)
	}
	for _, want := range []string{"scripts=0 drawn=true overflows=false", "Failed runs", "in &lt;img src=/output&gt;", "&lt;script&gt;fetch"} {
		if !bytes.Contains(shown, []byte(want)) {
			t.Errorf("the page lacks %s:\n%s", want, shown)
		}
	}
}
