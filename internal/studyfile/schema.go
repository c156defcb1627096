package studyfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"example.com/sonde/internal/runner"
)

type object = map[string]any

// Schema returns a JSON Schema of the study file, for editors. It comes from the
// structs that the reader decodes into, so it knows every key, but it leaves the
// checks of values to the reader.
func Schema() map[string]any {
	schema := tableSchema(studyKeys{}, runnerKeys())
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "Sonde study"

	inputs := []any{tableSchema(formulaKeys{}, unitKeys{}), tableSchema(constantKeys{}, unitKeys{}), tableSchema(listKeys{}, unitKeys{})}
	inputs = append(inputs, kindSchemas("law", "uniform", struct {
		commonLawKeys
		unitKeys
	}{}, laws())...)
	for key, part := range map[string]object{
		"import":      anyOf(typed("string"), tableSchema(importKeys{})),
		"correlation": listOf(tableSchema(correlationKeys{})),
		"inputs":      entriesOf(anyOf(inputs...)),
		"simulator":   tableSchema(simulatorKeys{}),
		"outputs":     entriesOf(tableSchema(outputKeys{}, unitKeys{})),
		"goal":        anyOf(kindSchemas("type", "", commonGoalKeys{}, allGoalKeys())...),
	} {
		maps.Copy(property(schema, key), part)
	}
	for name, table := range runner.Tables {
		maps.Copy(property(schema, name), tableSchema(table.Keys()))
	}
	return schema
}

func typed(name string) object    { return object{"type": name} }
func anyOf(schemas ...any) object { return object{"anyOf": schemas} }
func listOf(item object) object   { return anyOf(item, object{"type": "array", "items": item}) }
func entriesOf(entry object) object {
	return object{"type": "object", "additionalProperties": entry}
}

func property(table object, key string) object { return table["properties"].(object)[key].(object) }

// kindSchemas returns a table's schema for each kind that its key can name. The usual kind needs no key.
func kindSchemas[T any](key, usual string, common any, kinds map[string]T) (schemas []any) {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		schema := tableSchema(common, kinds[name])
		property(schema, key)["const"] = name
		if required := schema["required"].([]string); name != usual && !slices.Contains(required, key) {
			schema["required"] = append(required, key)
		}
		schemas = append(schemas, schema)
	}
	return schemas
}

// tableSchema describes a table whose keys are the fields of some structs.
func tableSchema(structs ...any) object {
	properties, required := object{}, []string{}
	for _, keys := range structs {
		for _, field := range reflect.VisibleFields(reflect.Indirect(reflect.ValueOf(keys)).Type()) {
			name, _, isRequired := strings.Cut(field.Tag.Get("key"), ",")
			if name == "" {
				continue
			}
			schema := valueSchema(field.Type, strings.Fields(field.Tag.Get("oneof")))
			schema["description"], properties[name] = field.Tag.Get("doc"), schema
			if isRequired {
				required = append(required, name)
			}
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func valueSchema(t reflect.Type, choices []string) object {
	share := object{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
	switch {
	case t == reflect.TypeFor[probability]():
		return share
	case t == reflect.TypeFor[levels]():
		return listOf(share)
	case t == reflect.TypeFor[node](), t == reflect.TypeFor[time.Duration](),
		reflect.PointerTo(t).Implements(reflect.TypeFor[decoder]()), reflect.PointerTo(t).Implements(reflect.TypeFor[toml.Unmarshaler]()):
		// A value that reads itself has several spellings.
		return object{}
	case len(choices) > 0:
		return object{"enum": choices}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return valueSchema(t.Elem(), choices)
	case reflect.Struct:
		return tableSchema(reflect.New(t).Interface())
	case reflect.Slice:
		return listOf(valueSchema(t.Elem(), choices))
	case reflect.Int:
		return object{"type": "integer", "minimum": 0}
	}
	return typed(map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number"}[t.Kind()])
}
