package cli

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/sonde/surrogate"
)

func (r *fitReport) print(out io.Writer, model *surrogate.Model, target string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Runs: %d\nInputs: %s\n", r.Runs, strings.Join(r.Inputs, ", "))
	for _, o := range r.Outputs {
		fmt.Fprintf(w, "\nOutput: %s\n", o.Name)
		o.printForm(w)
		fmt.Fprintf(w, "Leave-one-out: %s\n", scoreText(&o.LeaveOneOut))
		if o.LeaveOneOut.Runs < r.Runs {
			fmt.Fprintf(w, "  from %d runs: the likeliest to be the worst, and a sample that stands for the others\n", o.LeaveOneOut.Runs)
		}
		if o.HeldOutQ2 != nil {
			fmt.Fprintf(w, "Also left out of the estimation: Q² %s\n", q2Text(o.HeldOutQ2))
		}
		if o.Test != nil {
			fmt.Fprintf(w, "Test on %d runs: %s\n", o.Test.Runs, scoreText(o.Test))
		}
		if o.LeaveOneOut.Q2 != nil {
			o.printRanges(w, model.Inputs)
			printWorst(w, &o.LeaveOneOut)
		}
		fmt.Fprintf(w, "\nVerdict: %s\n", verdictText(o.Validation))
	}
	if target != "" {
		fmt.Fprintf(w, "\nSaved in %s\n", target)
	}
	return w.Flush()
}

func (o *outputFit) printForm(w io.Writer) {
	noise := "no noise"
	if o.knownNoise {
		noise = "known noise"
	} else if o.NoiseSD > 0 {
		noise = fmt.Sprintf("estimated noise with sd %.3g", o.NoiseSD)
	}
	fmt.Fprintf(w, "Model: %s kernel, %s trend, %s\n", o.Kernel, o.Trend, noise)
	if o.Pole != nil {
		distance := fmt.Sprintf("%s - %.6g", o.Name, *o.Pole)
		if *o.Pole > o.LeaveOneOut.Observed[0] {
			distance = fmt.Sprintf("%.6g - %s", *o.Pole, o.Name)
		} else if *o.Pole < 0 {
			distance = fmt.Sprintf("%s + %.6g", o.Name, -*o.Pole)
		}
		fmt.Fprintf(w, "  fitted to log(%s)\n", distance)
	}
	if len(o.Members) > 1 {
		var others []string
		for _, member := range o.Members[1:] {
			others = append(others, fmt.Sprintf("%s (%.0f%%)", member.Kernel, 100*member.Weight))
		}
		fmt.Fprintf(w, "  its mean is averaged with those of %s\n", strings.Join(others, ", "))
	}
	if o.Neighbors > 0 {
		fmt.Fprintf(w, "  too many runs for an exact fit: that of a sample is corrected by Vecchia's approximation, with %d neighbors\n", o.Neighbors)
	}
	fmt.Fprintf(w, "  variance %.4g, jitter %.1g of it, log-likelihood %.2f\n", o.Variance, o.Jitter, o.LogLikelihood)
	if o.Widening != 1 {
		fmt.Fprintf(w, "  intervals are scaled by %.2f, to allow for the estimation of the parameters\n", o.Widening)
	}
}

func (o *outputFit) printRanges(w io.Writer, inputs []surrogate.Input) {
	fmt.Fprintln(w, "\n  Input\tRuns span\tRange\tIn spans\t")
	for k, r := range o.Ranges {
		in := inputs[k]
		span, unit := fmt.Sprintf("%.4g to %.4g", in.Low, in.High), ""
		if in.High-in.Low < 1e-2*math.Abs(in.Low) {
			span = fmt.Sprintf("%.10g to %.10g", in.Low, in.High)
		}
		if in.Labels != nil {
			span = fmt.Sprintf("%d labels", len(in.Labels))
		} else if in.Logarithmic {
			unit = " decades"
		}
		if r.Range == nil {
			fmt.Fprintf(w, "  %s\t%s\t\t\tconstant, so ignored\n", in.Name, span)
			continue
		}
		note := ""
		if r.Bend > 0.2 {
			note = "shorter at high values"
		} else if r.Bend < -0.2 {
			note = "shorter at low values"
		}
		fmt.Fprintf(w, "  %s\t%s\t%.4g%s\t%.3g\t%s\n", in.Name, span, *r.Range, unit, *r.Spans, note)
	}
}

func printWorst(w io.Writer, s *surrogate.Score) {
	digits := 5
	if ratio := math.Abs(s.Observed[0]) / s.RMSE; ratio > 100 {
		digits = int(min(15, math.Log10(ratio)+3))
	}
	fmt.Fprintln(w, "\n  Worst runs\tObserved\tPredicted\tError\tIn sd")
	for _, miss := range s.Worst {
		place := fmt.Sprint("run ", miss.Row)
		if miss.Line > 0 {
			place = fmt.Sprint("line ", miss.Line)
		}
		off := miss.Predicted - miss.Observed
		fmt.Fprintf(w, "  %s\t%.*g\t%.*g\t%+.3g\t%.1f\n", place, digits, miss.Observed, digits, miss.Predicted, off, math.Abs(off)/max(miss.SD, 1e-300))
	}
}

func scoreText(s *surrogate.Score) string {
	return fmt.Sprintf("Q² %s, RMSE %.3g, coverage of 95%% intervals %.1f%%", q2Text(s.Q2), s.RMSE, 100*s.Coverage)
}

// q2Text writes the digits that tell a Q² from 1.
func q2Text(q2 *float64) string {
	if q2 == nil {
		return "undefined"
	}
	if *q2 < -100 {
		return fmt.Sprintf("%.3g", *q2)
	}
	return strconv.FormatFloat(*q2, 'f', int(min(10, max(3, 2-math.Log10(1-*q2)))), 64)
}

func joinReasons(v *surrogate.Validation) string { return strings.Join(v.Reasons, "; ") }

func verdictText(v *surrogate.Validation) string {
	switch v.Verdict {
	case surrogate.Untrusted:
		return "DO NOT TRUST this model: " + joinReasons(v) + "."
	case surrogate.Rough:
		return "a rough model: " + joinReasons(v) + "."
	}
	return "good, within the span of the runs."
}
