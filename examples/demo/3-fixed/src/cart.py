def total(prices: list[int]) -> int:
    return sum(prices)


def discounted(prices: list[int], percent: int) -> int:
    if not 0 <= percent <= 100:
        raise ValueError(percent)
    saving = total(prices) * percent // 100
    return total(prices) - saving
