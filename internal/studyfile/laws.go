package studyfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"

	"example.com/sonde/dist"
	"example.com/sonde/internal/table"
)

// lawKeys are the keys of one law. It gets the bounds too, since some laws are defined by them.
type lawKeys interface {
	law(low, high float64) (dist.Law, error)
}

// laws gives each law's keys with their defaults.
func laws() map[string]lawKeys {
	return map[string]lawKeys{
		"uniform":     &uniformKeys{},
		"loguniform":  &logUniformKeys{},
		"normal":      &normalKeys{},
		"lognormal":   &logNormalKeys{},
		"triangular":  &triangularKeys{},
		"beta":        &betaKeys{},
		"gamma":       &gammaKeys{},
		"exponential": &exponentialKeys{},
		"weibull":     &weibullKeys{},
		"gumbel":      &gumbelKeys{},
		"gev":         &gevKeys{},
		"pareto":      &paretoKeys{},
		"student":     &studentKeys{Scale: 1},
		"histogram":   &histogramKeys{},
		"empirical":   &empiricalKeys{},
	}
}

type commonLawKeys struct {
	Law  string  `key:"law" doc:"the input's probability law, uniform unless set"`
	Type string  `key:"type" oneof:"real integer" doc:"whether the input takes whole numbers only"`
	Min  float64 `key:"min" doc:"the least value; it truncates a law that goes lower"`
	Max  float64 `key:"max" doc:"the greatest value; it truncates a law that goes higher"`
}

func (s *Study) readLaw(n node, input *Input) (dist.Law, error) {
	name := n.child("law")
	if name.value == nil {
		name.value = "uniform"
	}
	keys, err := pick(name, laws())
	if err != nil {
		return nil, err
	}
	name.value = strings.ToLower(name.value.(string))
	common := commonLawKeys{Min: math.Inf(-1), Max: math.Inf(1)}
	if err := n.decode(&common, keys); err != nil {
		return nil, err
	}
	entry := maps.Clone(n.value.(map[string]any))
	entry["law"] = name.value

	switch keys := keys.(type) {
	case *uniformKeys, *logUniformKeys, *triangularKeys:
		if !n.has("min") || !n.has("max") {
			return nil, n.errorf("a %s input needs min and max", name.value)
		}
	case *empiricalKeys:
		if keys.values, err = s.readColumn(keys); err != nil {
			return nil, n.child("file").blame(err)
		}
		entry["file"] = digest(fmt.Append(nil, keys.values))
	}
	input.Definition = canonical(entry)

	if uniform, ok := keys.(*uniformKeys); ok && uniform.Scale != "log" && common.Type == "integer" {
		return dist.Integers(common.Min, common.Max)
	}
	law, err := keys.law(common.Min, common.Max)
	if err == nil && (common.Min > law.Quantile(0) || common.Max < law.UpperQuantile(0)) {
		law, err = dist.Truncate(law, common.Min, common.Max)
	}
	if err == nil && common.Type == "integer" {
		law, err = dist.Round(law)
	}
	if _, located := errors.AsType[*dist.ParameterError](err); !located {
		err = n.blame(err)
	}
	return law, err
}

type uniformKeys struct {
	Scale string `key:"scale" oneof:"linear log" doc:"log gives each decade from min to max the same share of the runs"`
}

func (k *uniformKeys) law(low, high float64) (dist.Law, error) {
	if k.Scale == "log" {
		return dist.LogUniform(low, high)
	}
	return dist.Uniform(low, high)
}

type logUniformKeys struct{}

func (*logUniformKeys) law(low, high float64) (dist.Law, error) { return dist.LogUniform(low, high) }

type normalKeys struct {
	Mean float64 `key:"mean,required" doc:"the mean"`
	SD   float64 `key:"sd,required" doc:"the standard deviation"`
}

func (k *normalKeys) law(_, _ float64) (dist.Law, error) { return dist.Normal(k.Mean, k.SD) }

type logNormalKeys struct {
	Mean    *float64 `key:"mean" doc:"the mean of the input itself"`
	SD      *float64 `key:"sd" doc:"the standard deviation of the input itself"`
	LogMean *float64 `key:"log_mean" doc:"the mean of its natural logarithm"`
	LogSD   *float64 `key:"log_sd" doc:"the standard deviation of its natural logarithm"`
}

func (k *logNormalKeys) law(_, _ float64) (dist.Law, error) {
	switch {
	case k.Mean != nil && k.SD != nil && cmp.Or(k.LogMean, k.LogSD) == nil:
		return dist.LogNormal(*k.Mean, *k.SD)
	case k.LogMean != nil && k.LogSD != nil && cmp.Or(k.Mean, k.SD) == nil:
		return dist.LogNormalOfLog(*k.LogMean, *k.LogSD)
	}
	return nil, errors.New("a lognormal law takes either mean and sd, or log_mean and log_sd")
}

type triangularKeys struct {
	Mode float64 `key:"mode,required" doc:"the likeliest value"`
}

func (k *triangularKeys) law(low, high float64) (dist.Law, error) {
	return dist.Triangular(low, k.Mode, high)
}

type betaKeys struct {
	Alpha float64 `key:"alpha,required" doc:"the first shape parameter"`
	Beta  float64 `key:"beta,required" doc:"the second shape parameter"`
}

func (k *betaKeys) law(low, high float64) (dist.Law, error) {
	if math.IsInf(low, -1) {
		low = 0
	}
	if math.IsInf(high, 1) {
		high = 1
	}
	return dist.Beta(k.Alpha, k.Beta, low, high)
}

// shiftKeys move a law that would start at 0.
type shiftKeys struct {
	Location float64 `key:"location" doc:"a number added to the input, 0 unless set"`
}

func (k shiftKeys) shift(law dist.Law, err error) (dist.Law, error) {
	if err != nil || k.Location == 0 {
		return law, err
	}
	return dist.Shift(law, k.Location)
}

type shapeScaleKeys struct {
	Shape float64 `key:"shape,required" doc:"the shape parameter"`
	Scale float64 `key:"scale,required" doc:"the scale parameter"`
	shiftKeys
}

type gammaKeys struct{ shapeScaleKeys }

func (k *gammaKeys) law(_, _ float64) (dist.Law, error) { return k.shift(dist.Gamma(k.Shape, k.Scale)) }

type weibullKeys struct{ shapeScaleKeys }

func (k *weibullKeys) law(_, _ float64) (dist.Law, error) {
	return k.shift(dist.Weibull(k.Shape, k.Scale))
}

type paretoKeys struct{ shapeScaleKeys }

func (k *paretoKeys) law(_, _ float64) (dist.Law, error) {
	return k.shift(dist.Pareto(k.Shape, k.Scale))
}

type exponentialKeys struct {
	Mean *float64 `key:"mean" doc:"the mean, before any shift by location"`
	Rate *float64 `key:"rate" doc:"the reciprocal of the mean"`
	shiftKeys
}

func (k *exponentialKeys) law(_, _ float64) (dist.Law, error) {
	switch {
	case (k.Mean == nil) == (k.Rate == nil):
		return nil, errors.New("an exponential law takes either mean or rate")
	case k.Mean != nil:
		return k.shift(dist.Exponential(*k.Mean))
	case *k.Rate <= 0:
		return nil, &dist.ParameterError{Parameter: "rate", Problem: "must be a number above 0"}
	}
	return k.shift(dist.Exponential(1 / *k.Rate))
}

type gumbelKeys struct {
	Location float64 `key:"location,required" doc:"the location parameter"`
	Scale    float64 `key:"scale,required" doc:"the scale parameter"`
}

func (k *gumbelKeys) law(_, _ float64) (dist.Law, error) { return dist.Gumbel(k.Location, k.Scale) }

type gevKeys struct {
	gumbelKeys
	Shape float64 `key:"shape,required" doc:"the shape, above 0 for a heavy upper tail"`
}

func (k *gevKeys) law(_, _ float64) (dist.Law, error) { return dist.GEV(k.Location, k.Scale, k.Shape) }

type studentKeys struct {
	DF       float64 `key:"df,required" doc:"the degrees of freedom"`
	Location float64 `key:"location" doc:"the centre, 0 unless set"`
	Scale    float64 `key:"scale" doc:"the scale, 1 unless set"`
}

func (k *studentKeys) law(_, _ float64) (dist.Law, error) {
	return dist.Student(k.DF, k.Location, k.Scale)
}

type histogramKeys struct {
	Edges   []float64 `key:"edges,required" doc:"the increasing edges of the bins"`
	Weights []float64 `key:"weights,required" doc:"the relative chance of each bin"`
}

func (k *histogramKeys) law(_, _ float64) (dist.Law, error) {
	return dist.Histogram(k.Edges, k.Weights)
}

type empiricalKeys struct {
	File   string `key:"file,required" doc:"a table of observed values"`
	Column string `key:"column" doc:"its column, which a table of one column does not need"`
	tableKeys
	values []float64
}

func (k *empiricalKeys) law(_, _ float64) (dist.Law, error) { return dist.Values(k.values, nil) }

func (s *Study) readColumn(keys *empiricalKeys) ([]float64, error) {
	reader, _, err := s.openTable(keys.File, keys.tableKeys, maxRows)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	columns := reader.Variables()
	if keys.Column != "" {
		if columns, err = reader.Columns([]string{keys.Column}); err != nil {
			return nil, err
		}
	}
	if len(columns) != 1 {
		return nil, fmt.Errorf("set column to one of %s", strings.Join(reader.Names, ", "))
	}
	block, err := reader.ReadAll(context.Background(), table.Selection{Numbers: columns})
	if err != nil {
		return nil, err
	}
	if block.Len() == 0 {
		return nil, fmt.Errorf("%s has no rows", reader.Name)
	}
	return block.Numbers[0], nil
}
