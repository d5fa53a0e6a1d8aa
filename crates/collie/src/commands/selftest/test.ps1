. ./shipping.ps1

$status = 0
function expect($number, $order, $wanted, $name) {
    $fee = shipping $order
    if ($fee -eq $wanted) {
        "ok $number - $name"
    } else {
        "not ok $number - $name"
        "# expected $wanted, got $fee"
        $script:status = 1
    }
}

'TAP version 13'
'1..3'
expect 1 49 5 'a small order pays'
expect 2 50 0 'an order of exactly 50 ships free'
expect 3 80 0 'a large order ships free'
exit $status
