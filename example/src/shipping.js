const FREE_FROM = 50;

export function total(items) {
  let sum = 0;
  for (const { price, quantity } of items) sum += price * quantity;
  return sum;
}

export function shippingCost(items) {
  return total(items) >= FREE_FROM ? 0 : 5;
}
