// Package xdg finds fnpipe's folders, by the XDG Base Directory specification.
package xdg

import (
	"os"
	"path/filepath"
	"runtime"
)

// ConfigDir holds settings, FunctionConfigs and the trust policy. It is empty if the user has no home.
func ConfigDir() string { return dir("XDG_CONFIG_HOME", ".config", "AppData") }

// DataDir holds the function library. It is empty if the user has no home.
func DataDir() string { return dir("XDG_DATA_HOME", ".local/share", "LocalAppData") }

// CacheDir holds what can be fetched again. It is empty if the user has no home.
func CacheDir() string { return dir("XDG_CACHE_HOME", ".cache", "LocalAppData") }

func dir(variable, underHome, windowsVariable string) string {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) && runtime.GOOS == "windows" {
		base = os.Getenv(windowsVariable)
	}
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, underHome)
	}
	return filepath.Join(base, "fnpipe")
}
