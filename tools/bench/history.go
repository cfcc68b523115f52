//go:build linux

package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/permshift/permshift/internal/history/historytest"
)

// scanVariable makes this program scan the database that it names, and do nothing else.
const scanVariable = "PERMSHIFT_BENCH_SCAN"

const callsPerSession = 200

// history replays many stored calls, beside only scanning their rows with the same driver.
func (b *bench) history() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	header("Stored calls", "permshift", "Only scanning their rows", "Takes", "Target")
	for _, version := range []int{1, 2} {
		home := filepath.Join(b.work, fmt.Sprint("history-", version))
		project, database := filepath.Join(home, "project"), filepath.Join(home, ".local/share/opencode/opencode.db")
		r := b.random(20_000)
		if err := errors.Join(writeFiles(project, historyProject(r)), storeCalls(r, database, project, version, b.calls)); err != nil {
			return err
		}
		permshift := func(want string, args ...string) command {
			return command{dir: project, home: home, args: append([]string{b.permshift}, args...), check: func(code int, output string) error {
				return wants(1, fmt.Sprint(want, b.calls, " past calls"))(code, strings.ReplaceAll(output, ",", ""))
			}}
		}
		scan := command{dir: project, args: []string{self}, env: []string{scanVariable + "=" + database}, check: wants(0, "rows")}
		costs, err := b.measure(scan, permshift("Of your ", "verify", "--history"), permshift("from ", "suggest"))
		if err != nil {
			return err
		}
		what := fmt.Sprintf("%d of OpenCode %d, ", b.calls, version)
		slower := ratio(costs[1], costs[0])
		row(what+"`verify --history`", costs[1], costs[0], fmt.Sprintf("%.1f×", slower), met("within 3×, under 200 MiB", slower <= 3 && costs[1].mib < 200))
		row(what+"`suggest`", costs[2], costs[0], fmt.Sprintf("%.1f×", ratio(costs[2], costs[0])), "")
	}
	return nil
}

// historyProject returns a project in OpenCode 1's form, with 60 shell rules.
func historyProject(r *rand.Rand) map[string][]byte {
	rules := []string{`"*": "ask"`, `"git diff *": "allow"`, `"cat *": "allow"`}
	for len(rules) < 60 {
		rules = append(rules, fmt.Sprintf(`"%s %s *": %q`, pick(r, programs), word(r), pick(r, effects)))
	}
	config := `{"permission": {"edit": {"secrets/*": "deny"}, "bash": {` + strings.Join(rules, ", ") + `}}}`
	return map[string][]byte{".git/HEAD": nil, "opencode.json": []byte(config), "web/README.md": nil}
}

// storeCalls fills a database. One call in three is like no other, and the rest repeat one of 5,000.
func storeCalls(r *rand.Rand, database, project string, version, calls int) error {
	common := make([]historytest.Call, 5000)
	for i := range common {
		common[i] = storedCall(r, project, version)
	}
	w := historytest.Open(database, version)
	w.Exec("BEGIN")
	var session string
	for i := range calls {
		if i%callsPerSession == 0 {
			session = w.Session("project", filepath.Join(project, pick(r, []string{".", ".", ".", "web"})), "")
		}
		call := common[r.IntN(len(common))]
		if r.IntN(3) == 0 {
			call = storedCall(r, project, version)
		}
		w.Call(session, call)
	}
	w.Exec("COMMIT")
	return w.Close()
}

// storedCall returns a call with up to 1 kB of output. Two in five are commands, and half of those need the shell parser.
func storedCall(r *rand.Rand, project string, version int) historytest.Call {
	name := func(v1, v2 string) string { return []string{v1, v2}[version-1] }
	file := fmt.Sprintf("%s/%s%d.go", pick(r, []string{"src", "src", "web", "docs", "secrets"}), word(r), r.IntN(1000))
	tool, input := name("bash", "shell"), map[string]string{}
	switch r.IntN(10) {
	case 0, 1:
		input["command"] = pick(r, programs) + " " + word(r) + " " + file
	case 2:
		input["command"] = fmt.Sprintf("cd web && %s %s 2>&1 | tail -20", pick(r, programs), file)
	case 3:
		input["command"] = fmt.Sprintf(`git diff "%s" && cat /srv/%s`, file, word(r))
	case 4:
		tool, input["pattern"] = "grep", file
	case 5, 6:
		tool, input[name("filePath", "path")] = "edit", project+"/"+file
	default:
		tool, input[name("filePath", "path")] = "read", project+"/"+file
	}
	text, _ := json.Marshal(input) // strings cannot fail
	output := strings.Repeat("\tif err := run(\"a line of output\"); err != nil {\n", r.IntN(20))
	return historytest.Call{Agent: pick(r, []string{"build", "build", "build", "explore"}), Tool: tool, Input: string(text), Output: output}
}

// scanRows reads the JSON of every row that a replay needs, table by table, and prints how many there are.
func scanRows(database string) error {
	db, err := sql.Open("sqlite", "file:"+database+"?mode=ro&immutable=1")
	if err != nil {
		return err
	}
	query := `SELECT data FROM message UNION ALL SELECT data FROM part`
	if db.QueryRow(`SELECT 1 FROM session_message`).Scan(new(int)) == nil {
		query = `SELECT data FROM session_message`
	}
	rows, err := db.Query(query)
	if err != nil {
		return err
	}
	n := 0
	for data := ""; rows.Next() && err == nil; n++ {
		err = rows.Scan(&data)
	}
	fmt.Println(n, "rows")
	return errors.Join(err, rows.Err(), db.Close())
}
