<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop" tests="2" failures="0">
    <testcase classname="shop.CartTest" name="adds_prices"/>
    <testcase classname="shop.CartTest" name="empty_cart_is_free"/>
  </testsuite>
</testsuites>
