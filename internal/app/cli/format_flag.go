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
type formatFlag string

func (f *formatFlag) register(cmd *cobra.Command) {
	*f = "table"
	cmd.Flags().VarP(f, "output", "o", "print a `table|json|yaml`")
	completeFlag(cmd, "output", "table", "json", "yaml")
}

// registerAsFunc also takes Knative func's --json, and any more formats, for which the command gives the rows.
func (f *formatFlag) registerAsFunc(cmd *cobra.Command, more ...string) {
	*f = "table"
	names := append([]string{"table", "json", "yaml"}, more...)
	cmd.Flags().VarP(widerFormat{f, more}, "output", "o", "print a `"+strings.Join(names, "|")+"`")
	completeFlag(cmd, "output", names...)
	cmd.Flags().BoolFunc("json", "the same as -o json", func(text string) error {
		on, err := strconv.ParseBool(text)
		if on {
			*f = "json"
		}
		return err
	})
}

type widerFormat struct {
	*formatFlag
	more []string
}

func (f widerFormat) Set(text string) error {
	if slices.Contains(f.more, text) {
		*f.formatFlag = formatFlag(text)
		return nil
	}
	return f.formatFlag.Set(text)
}

func (f *formatFlag) String() string { return string(*f) }
func (f *formatFlag) Type() string   { return "string" }

func (f *formatFlag) Set(text string) error {
	if text == "human" || text == "plain" { // as func calls it
		text = "table"
	}
	if text != "table" && text != "json" && text != "yaml" {
		return errors.New("it must be table, json or yaml")
	}
	*f = formatFlag(text)
	return nil
}

// isTable reports whether the output is for people to read.
func (f *formatFlag) isTable() bool { return *f == "table" }

// print writes value as JSON or YAML, or else the rows.
func (f *formatFlag) print(w io.Writer, value any, rows [][]string) error {
	switch *f {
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
