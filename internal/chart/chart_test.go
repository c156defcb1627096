package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"example.com/sonde/risk"
)

func TestAnyDataGiveAWellFormedDrawing(t *testing.T) {
	odd := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, 1e-13, math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(odd, 3, 3)
		s := Series{Kind: Kind(rapid.IntRange(0, int(Levels)).Draw(t, "kind")), Name: rapid.String().Draw(t, "name")}
		s.X, s.Y, s.Low, s.High = values.Draw(t, "x"), values.Draw(t, "y"), values.Draw(t, "low"), values.Draw(t, "high")
		axis := Axis{Label: "</text><script>\x00&", Log: rapid.Bool().Draw(t, "log")}
		sample := rapid.SliceOfN(rapid.Float64Range(-1e100, 1e100), 1, 9).Draw(t, "sample")
		estimate := risk.Estimate{Measure: "quantile", Level: 0.9, Value: s.X[0]}
		svg, err := Draw("svg", 2, Panel{X: axis, Y: axis}.Add(s), Distribution("y", sample, []risk.Estimate{estimate}, func(risk.Estimate) string { return "q" }))
		for decoder := xml.NewDecoder(bytes.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || bytes.Contains(svg, []byte("<script")) || bytes.Contains(svg, []byte("NaN")) {
			t.Fatalf("%v in %s", err, svg)
		}
	})
}

func TestTicksSayWhereTheyAre(t *testing.T) {
	for _, span := range [][2]float64{{0, 1}, {-8.21336, -8.2111}, {1e-13, 3e-13}, {1e9 + 1, 1e9 + 4}, {-5e7, 2e8}} {
		ticks := evenTicks(span[0], span[1])
		if len(ticks) < 2 {
			t.Errorf("%v has the ticks %v", span, ticks)
		}
		for _, tick := range ticks {
			if value, _ := strconv.ParseFloat(tick.Label, 64); math.Abs(value-tick.Value) > 1e-3*(span[1]-span[0]) {
				t.Errorf("the tick at %v says %s", tick.Value, tick.Label)
			}
		}
	}
}
