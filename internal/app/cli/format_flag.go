package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

// formatFlag is -o, for a command that prints a table or its data.
type formatFlag struct {
	name    string
	choices []string
}

// register takes any more formats, for which the command gives the rows.
func (f *formatFlag) register(cmd *cobra.Command, more ...string) {
	f.name, f.choices = "table", append([]string{"table", "json", "yaml"}, more...)
	cmd.Flags().VarP(f, "output", "o", "print a `"+strings.Join(f.choices, "|")+"`")
	completeFlag(cmd, "output", f.choices...)
}

// registerAsFunc also takes Knative func's --json.
func (f *formatFlag) registerAsFunc(cmd *cobra.Command, more ...string) {
	f.register(cmd, more...)
	cmd.Flags().BoolFunc("json", "the same as -o json", func(text string) error {
		on, err := strconv.ParseBool(text)
		if on {
			f.name = "json"
		}
		return err
	})
}

func (f *formatFlag) String() string { return f.name }
func (f *formatFlag) Type() string   { return "string" }

func (f *formatFlag) Set(text string) error {
	if text == "human" || text == "plain" { // as func calls it
		text = "table"
	}
	if !slices.Contains(f.choices, text) {
		return errors.New("it must be table, json or yaml")
	}
	f.name = text
	return nil
}

// print writes value as JSON or YAML, or else the rows.
func (f *formatFlag) print(w io.Writer, value any, rows [][]string) error {
	switch f.name {
	case "json":
		return writeJSON(w, value)
	case "yaml":
		text, err := format.Encode(value)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	return writeTable(w, rows)
}

func writeTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// oneLine makes any text fit a table's cell.
func oneLine(text string) string { return strings.Join(strings.Fields(console.Plain(text)), " ") }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
