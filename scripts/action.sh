#!/usr/bin/env bash
# The work of action.yml: one run of permshift verify gives the log, the
# annotations, the job summary and SARIF. The INPUT_ variables are the action's inputs.
set -euo pipefail

path=${INPUT_PATH:-.}
repo() { git -C "$path" "$@"; }
fail() {
	echo "::error title=permshift::$1"
	exit 2
}

head=$(repo rev-parse HEAD) || fail "There is no repository at the path. Run actions/checkout first."
base=${INPUT_BASE:-}
if [ -z "$base" ]; then
	base=${EVENT_BASE:-}
	case ${GITHUB_EVENT_NAME:-} in
	pull_request)
		# The checkout is the pull request merged into its base, which may have moved since the event.
		parents=$(repo cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
		if [ "$head" = "${GITHUB_SHA:-}" ] && [ "$(wc -l <<<"$parents")" -gt 1 ]; then
			base=${parents%%$'\n'*}
		fi
		;;
	pull_request_target)
		# Here the checkout is the base itself by default, and a comparison with it would always pass.
		[ "$head" != "${GITHUB_SHA:-}" ] || fail "The checkout is the base branch, not the pull request. Use on: pull_request."
		;;
	esac
	[ -n "${base//0/}" ] || fail "This event has no earlier commit to compare with. Set the input base."
fi
if ! repo rev-parse --quiet --verify --end-of-options "$base^{commit}" >/dev/null; then
	depth=()
	if [ "$(repo rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
	repo fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} --end-of-options origin "${base#origin/}" ||
		fail "The base commit is not in the checkout, and cannot be fetched. Give actions/checkout fetch-depth: 0."
	base=$(repo rev-parse FETCH_HEAD)
fi

reports=$(mktemp -d "${RUNNER_TEMP:-/tmp}/permshift.XXXXXX")
args=(--base "$base" --fail-on "${INPUT_FAIL_ON:-looser}" --format github)
args+=(--output "text=$reports/report.txt" --output "markdown=$reports/report.md" --output "sarif=$reports/report.sarif")
# add_file FLAG NAME DEFAULT passes the file that was named, or else the default one if it exists.
add_file() {
	if [ -n "$2" ] || [ -f "$3" ]; then args+=("$1" "${2:-$3}"); fi
}
prefix=${path%/}/
add_file --accept "${INPUT_ACCEPT:-}" "${prefix#./}permshift.accept.yaml"
add_file --suite "${INPUT_SUITE:-}" "${prefix#./}permshift.suite.yaml"
if [ -n "${INPUT_BEFORE:-}" ]; then args+=(--before "$INPUT_BEFORE"); fi

status=0
permshift verify "${args[@]}" -- "$path" || status=$?
if [ -s "$reports/report.txt" ]; then
	cat "$reports/report.txt"
	cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
	printf 'sarif=%s\nmarkdown=%s\n' "$reports/report.sarif" "$reports/report.md" >>"$GITHUB_OUTPUT"
fi
exit "$status"
