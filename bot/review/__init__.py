"""The review pipeline: prompt, evidence, mutes, risk and feedback."""
