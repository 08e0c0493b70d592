# make model: spin checks the models of the channel, the job's table and a pooled call.

.PHONY: model
model:
	@scripts/need-packages spin
	CC='$(CC)' tests/model/run $(BUILD)
