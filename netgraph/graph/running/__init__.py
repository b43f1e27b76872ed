"""The bookkeeping around the two walks: their order, their lists, twins and retries."""
