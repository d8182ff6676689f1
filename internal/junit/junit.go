// Package junit writes results in the XML format that CI systems show.
package junit

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// Suite is a group of checks.
type Suite struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"` // Readers require it. It stays 0, since a check that breaks counts as failed.
	Skipped  int     `xml:"skipped,attr"`
	Time     float64 `xml:"time,attr"`
	Cases    []Case  `xml:"testcase"`
}

// Case is one check.
type Case struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Failure *Message `xml:"failure"`
	Skipped *Message `xml:"skipped"`
}

// Message says why a check failed or did not run. GitLab shows only the body, so that has the whole text.
type Message struct {
	FirstLine string `xml:"message,attr"`
	Body      string `xml:",chardata"`
}

// Add takes a check that ran and holds, that did not run, or else failed.
func (s *Suite) Add(name string, holds, ran bool, text string) {
	first, _, _ := strings.Cut(text, "\n")
	c, message := Case{Class: s.Name, Name: name}, &Message{first, text}
	switch {
	case !ran:
		c.Skipped = message
		s.Skipped++
	case !holds:
		c.Failure = message
		s.Failures++
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}

// Document is the content of a JUnit file.
type Document struct {
	XMLName xml.Name `xml:"testsuites"`
	Suites  []Suite  `xml:"testsuite"`
}

// Encode returns the file that holds the suites.
func Encode(suites ...Suite) ([]byte, error) {
	text, err := xml.MarshalIndent(Document{Suites: suites}, "", " ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
