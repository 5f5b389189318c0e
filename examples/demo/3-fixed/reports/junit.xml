<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop" tests="3" failures="0">
    <testcase classname="shop.CartTest" name="adds_prices"/>
    <testcase classname="shop.CartTest" name="empty_cart_is_free"/>
    <testcase classname="shop.CartTest" name="takes_ten_percent_off"/>
  </testsuite>
</testsuites>
