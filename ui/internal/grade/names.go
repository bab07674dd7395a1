package grade

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/labs"
)

// directory finds the students that the names of files and folders speak of.
type directory struct {
	roster Roster
	// ids is by idKey, and names by the squashed name, with the family name first or last.
	ids, names map[string]Roster
	platforms  []platform
	// short matches the numbers that names are full of: of a lab, a copy, a day or a year.
	short, receipt *regexp.Regexp
}

// platform is how one learning platform names an upload.
type platform struct {
	// prefix matches what it puts before the student's own name for the file. Its
	// first group says who she is.
	prefix *regexp.Regexp
	whose  func(d directory, groups []string) Roster
}

func newDirectory(roster Roster) directory {
	const attempt = `_attempt_\d{4}(?:-\d\d){2,5}`
	d := directory{
		roster: roster, ids: map[string]Roster{}, names: map[string]Roster{},
		short: regexp.MustCompile(`^(\d{1,3}|20\d\d)$`), receipt: regexp.MustCompile(attempt + `\.txt$`),
		platforms: []platform{
			// Canvas: lovelaceada_LATE_USER_FILE_…
			{regexp.MustCompile(`^([^_ ]+)_(?:(?i:late)_)?(\d+)_(?:\d+_|(?:text|link)\.html$)`), directory.onCanvas},
			// Moodle: GROUP-Ada Lovelace_PARTICIPANT_assignsubmission_…
			{regexp.MustCompile(`^(.+?)_\d+_assignsubmission_`), func(d directory, g []string) Roster { return d.ending(g[1], "-") }},
			// Blackboard: TITLE_LOGIN_attempt_DATE_…
			{regexp.MustCompile(`^(.+?)` + attempt), func(d directory, g []string) Roster { return d.ending(g[1], "_") }},
			// Brightspace: USER-ASSIGNMENT - Ada Lovelace - DATE…
			{regexp.MustCompile(`^\d+-\d+ - (.+?) ?- `), func(d directory, g []string) Roster { return d.called(g[1]) }},
		},
	}
	add := func(index map[string]Roster, key string, s *Student) {
		if key != "" && !slices.Contains(index[key], s) {
			index[key] = append(index[key], s)
		}
	}
	for _, s := range roster {
		for _, alias := range s.aliases() {
			if key := idKey(words(alias)); key == idKey(words(s.ID)) || !d.short.MatchString(key) {
				add(d.ids, key, s)
			}
		}
		name := words(s.Name)
		for i := range name {
			add(d.names, strings.Join(slices.Concat(name[i:], name[:i]), ""), s)
		}
	}
	return d
}

// idKey keeps words apart, so that the second copy of s1's file, "s1 (2)", is not s12's.
func idKey(words []string) string { return labs.CanonicalID(strings.Join(words, " ")) }

// called returns those whose ID, or else login or name, is the whole of a text.
func (d directory) called(text string) Roster {
	key := idKey(words(text))
	if i := slices.IndexFunc(d.ids[key], func(s *Student) bool { return idKey(words(s.ID)) == key }); i >= 0 {
		return Roster{d.ids[key][i]}
	}
	if found := d.ids[key]; found != nil {
		return found
	}
	return d.names[squash(text)]
}

// ending returns those called by a text, or by as much of it as follows a separator.
func (d directory) ending(text, separator string) Roster {
	for more := true; more; _, text, more = strings.Cut(text, separator) {
		if found := d.called(text); found != nil {
			return found
		}
	}
	return nil
}

// onCanvas believes Canvas's number for a user only if the roster came from there,
// since in another the column ID may count the rows.
func (d directory) onCanvas(groups []string) Roster {
	for _, s := range d.roster {
		if s.FromCanvas() && s.Cells["id"] == groups[2] {
			return Roster{s}
		}
	}
	if d.short.MatchString(groups[1]) {
		return nil
	}
	return d.called(groups[1])
}

// prefix returns those whom a platform's part of a name speaks of, and whether it
// has such a part. The rest is the student's to choose, and may imitate a prefix.
func (d directory) prefix(name string) (_ Roster, found bool) {
	var matched []platform
	for _, p := range d.platforms {
		if p.prefix.MatchString(name) {
			matched = append(matched, p)
		}
	}
	end := func(p platform) int { return p.prefix.FindStringIndex(name)[1] }
	slices.SortStableFunc(matched, func(x, y platform) int { return cmp.Compare(end(x), end(y)) })
	for _, p := range matched {
		if p.prefix.FindStringSubmatchIndex(name)[3] >= end(matched[0]) {
			continue
		}
		if owners := p.whose(d, p.prefix.FindStringSubmatch(name)); owners != nil {
			return owners, true
		}
	}
	return nil, matched != nil
}

// mention is some words of a name that may mean a student.
type mention struct {
	// students has several for namesakes.
	students Roster
	weight   weight
}

type weight int

const (
	// chance is a short number among other words.
	chance weight = iota
	// likely is a login or a name of one word among others, or a short number alone.
	likely
	// certain is an ID or a full name, or a login that is the whole name.
	certain
)

// mentions lists those in a name of no known form: the earliest first, and the longest at each place.
func (d directory) mentions(name string) []mention {
	const longestName = 8
	var all []mention
	parts, stem := words(name), words(strings.TrimSuffix(name, path.Ext(name)))
	for from := 0; from < len(parts); from++ {
		for to := min(from+longestName, len(parts)); to > from; to-- {
			key, whole := idKey(parts[from:to]), from == 0 && to >= len(stem)
			m := mention{d.called(key), likely}
			if m.students == nil {
				continue
			}
			switch s, short := m.students[0], d.short.MatchString(key); {
			case short && !whole:
				m.weight = chance
			case short:
			case whole, idKey(words(s.ID)) == key, d.ids[key] == nil && len(words(s.Name)) > 1:
				m.weight = certain
			}
			all, from = append(all, m), to-1
			break
		}
	}
	return all
}
