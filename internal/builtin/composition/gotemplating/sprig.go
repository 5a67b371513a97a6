package gotemplating

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// sealedSprig is Sprig without the host: no network, environment or time zone.
// Callers must not change it.
var sealedSprig = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	maps.Copy(functions, printers())

	functions["env"] = func(string) string { return "" }
	functions["expandenv"] = func(text string) string { return os.Expand(text, func(string) string { return "" }) }
	functions["getHostByName"] = func(string) (string, error) {
		return "", errors.New("a builtin has no network; run the function's image instead")
	}
	useUTC(functions)
	return functions
})

// printers are text/template's own, listed so that they are limited too.
func printers() template.FuncMap {
	return template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
}

// useUTC makes the local zone UTC, as it is in the function's image.
func useUTC(functions template.FuncMap) {
	inZone := functions["dateInZone"].(func(string, any, string) string)
	dateInZone := func(layout string, date any, zone string) string {
		if zone == "Local" {
			zone = "UTC"
		}
		return inZone(layout, date, zone)
	}
	mustToDate := func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) }

	functions["now"] = func() time.Time { return time.Now().UTC() }
	functions["dateInZone"], functions["date_in_zone"] = dateInZone, dateInZone
	functions["date"] = func(layout string, date any) string { return dateInZone(layout, date, "UTC") }
	functions["htmlDate"] = func(date any) string { return dateInZone(time.DateOnly, date, "UTC") }
	functions["htmlDateInZone"] = func(date any, zone string) string { return dateInZone(time.DateOnly, date, zone) }
	functions["mustToDate"] = mustToDate
	functions["toDate"] = func(layout, text string) time.Time {
		date, _ := mustToDate(layout, text) // toDate gives the zero time instead.
		return date
	}
}
