<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop" tests="3" failures="1">
    <testcase classname="shop.CartTest" name="adds_prices"/>
    <testcase classname="shop.CartTest" name="empty_cart_is_free"/>
    <testcase classname="shop.CartTest" name="takes_ten_percent_off">
      <failure message="expected 90, got 0"/>
    </testcase>
  </testsuite>
</testsuites>
