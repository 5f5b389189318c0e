<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shop" tests="1" time="0.056">
  <testsuite name="cart" id="388a0cb1-f827-41fa-9ee2-6b634a51bdd3" timestamp="2027-01-02T09:02:52.502Z" tests="2" failures="0" errors="0" time="0.056">
    <testcase name="is 200" time="0.056" classname="Cart"/>
  </testsuite>
</testsuites>
