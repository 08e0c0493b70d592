# make compat: checks the build against each release that is recorded here. check.py builds what it needs.

.PHONY: compat
compat:
	@set -e; for record in tests/compat/*/; do python3 -B tests/compat/check.py $(BUILD) $$record; done
