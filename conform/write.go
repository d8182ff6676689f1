package conform

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tac/tac/internal/junit"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._/-]+`)

// fileName is a case's name as a relative path.
func fileName(name string) string { return unsafeInName.ReplaceAllString(name, "-") }

// File is the name under which [Report.Write] saves the failure's scenario.
func (f Failure) File() string { return "failed-" + strings.Join(f.Clauses, "-") + ".yaml" }

// Write puts conform.json, junit.xml and each failure's scenario into a folder.
func (r *Report) Write(dir string) error {
	suite := junit.Suite{Name: "conform"}
	r.AddTo(&suite)
	results, junitErr := junit.Encode(suite)
	data, dataErr := json.MarshalIndent(r, "", " ")
	err := errors.Join(junitErr, dataErr, os.MkdirAll(dir, 0o755))
	if err != nil {
		return err
	}
	files := map[string][]byte{"junit.xml": results, "conform.json": append(data, '\n')}
	for _, f := range r.Failures {
		if f.Scenario != "" {
			files[f.File()] = []byte(f.Scenario)
		}
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}
