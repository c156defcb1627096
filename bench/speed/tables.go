package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A row is what was measured of a trial.
type row struct {
	trial
	call, binary, peer timing
}

func (t timing) String() string {
	switch {
	case t.Seconds == 0:
		return ""
	case t.cut:
		return fmt.Sprintf("over %.0f s", t.Seconds)
	}
	return fmt.Sprintf("%s, %.0f MB", duration(t.Seconds), t.mb)
}

// rounded keeps two significant digits.
func rounded(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return rounded(1e3*seconds) + " ms"
	}
	return rounded(seconds) + " s"
}

func lead(ours, peer timing) string {
	switch {
	case peer.Seconds == 0:
		return ""
	case peer.cut:
		return "over " + rounded(peer.Seconds/ours.Seconds)
	}
	return rounded(peer.Seconds / ours.Seconds)
}

func (r row) results() string {
	if r.call.Result == nil || r.peer.Result == nil {
		return ""
	}
	return fmt.Sprintf("%s %.3g / %.3g", r.result, *r.call.Result, *r.peer.Result)
}

func printRow(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func printHeader(cells ...any) {
	fmt.Println()
	printRow(cells...)
	fmt.Println(strings.Repeat("| --- ", len(cells)) + "|")
}

func timeSizes(root string, features []feature) (rows []row) {
	printHeader("Feature", "Size", "Call", "Binary", "Fastest peer", "Its call", "Lead", "Sonde / peer")
	for _, f := range features {
		name := f.name
		for i, n := range f.sizes {
			if !strings.Contains(*sizes, strconv.Itoa(i+1)) {
				continue
			}
			r := row{trial: newTrial(root, f, n)}
			r.call, r.binary = r.sonde(true)
			r.peer = r.fastestPeer()
			who, size := r.peer.who, ""
			if r.peer.cut && len(f.peers) > 1 {
				who = "each"
			}
			if f.unit != "" {
				size = fmt.Sprint(n, " ", f.unit)
			}
			printRow(name, size, r.call, r.binary, who, r.peer, lead(r.call, r.peer), r.results())
			r.discard()
			rows, name = append(rows, r), ""
		}
	}
	return rows
}

// timePaths times the usual size on each kind of kernel. The peers keep the best that they have.
func timePaths(root string, features []feature) {
	printHeader("Feature", "Cores", "AVX-512", "AVX2", "Plain", "Fastest peer", "Lead of AVX2", "gonum")
	for _, f := range slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return !f.kernels }) {
		t := newTrial(root, f, f.sizes[1])
		name := fmt.Sprintf("%s, %d %s", f.name, t.n, f.unit)
		for _, cores := range []int{1, runtime.NumCPU()} {
			t.oneCore = cores == 1
			var calls []timing
			for _, t.path = range []string{"avx512", "avx2", "plain"} {
				call, _ := t.sonde(false)
				calls = append(calls, call)
			}
			peer, against, gonum := t.fastestPeer(), "", ""
			if peer.who != "" {
				against = peer.who + " " + duration(peer.Seconds)
			}
			if slices.Contains(f.peers, "gonum") {
				gonum = duration(t.reported(context.Background(), t.self("gonum")...).Seconds)
			}
			printRow(name, cores, duration(calls[0].Seconds), duration(calls[1].Seconds), duration(calls[2].Seconds), against, lead(calls[1], peer), gonum)
			name = ""
		}
		t.discard()
	}
}

// printGaps ranks the shortfalls by the time that mending each would save.
func printGaps(rows []row, hardware hardware) {
	type gap struct {
		row
		what  string
		saved float64
	}
	var gaps []gap
	for i, r := range rows {
		add := func(fair float64, format string, values ...any) {
			if r.call.Seconds > fair {
				gaps = append(gaps, gap{r, fmt.Sprintf(format, values...), r.call.Seconds - fair})
			}
		}
		if r.peer.Seconds > 0 && !r.peer.cut {
			add(r.peer.Seconds/2, "%s times the speed of %s", lead(r.call, r.peer), r.peer.who)
		}
		if floor := hardware.floor(r.feature, r.n); floor > 0 {
			add(4*floor, "%.0f%% of the hardware's limit", 100*floor/r.call.Seconds)
		}
		if i > 0 && rows[i-1].name == r.name && r.n == 10*rows[i-1].n {
			usual := rows[i-1].call.Seconds
			add(1.5*usual*math.Pow(10, r.order), "grows as the power %.1f, where %g would do", math.Log10(r.call.Seconds/usual), r.order)
		}
	}
	slices.SortFunc(gaps, func(a, b gap) int { return cmp.Compare(b.saved, a.saved) })
	fmt.Printf("\nAll cores reach %.0f GFLOP/s, and read %.0f GB/s.\n", hardware.flops/1e9, hardware.bytes/1e9)
	printHeader("Gap", "Size", "Shortfall", "To save")
	for _, g := range gaps {
		if g.saved >= time.Millisecond.Seconds() {
			printRow(g.name, g.n, g.what, duration(g.saved))
		}
	}
}
