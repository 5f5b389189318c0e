def total(prices: list[int]) -> int:
    return sum(prices)


def discounted(prices: list[int], percent: int) -> int:
    saving = total(prices) * percent // 10
    return total(prices) - saving
