"""Having the model read a change: the prompt, packing, the budget and the cache."""
