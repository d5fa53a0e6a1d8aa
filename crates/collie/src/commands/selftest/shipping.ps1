# Gives the shipping fee for an order. Orders of 50 or more ship free.
function shipping([int] $order) {
    if ($order -gt 50) { 0 } else { 5 }
}
