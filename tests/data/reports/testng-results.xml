<?xml version="1.0" encoding="UTF-8"?>
<testng-results total="6" passed="3" failed="1" skipped="2">
  <reporter-output>
  </reporter-output>
  <suite started-at="2027-01-01T02:03:10Z" name="Command line suite" finished-at="2027-01-01T02:03:11Z" duration-ms="45">
    <groups>
    </groups>
    <test started-at="2027-01-01T02:03:10Z" name="Command line test" finished-at="2027-01-01T02:03:11Z" duration-ms="45">
      <class name="shop.CartTest">
        <test-method is-config="true" signature="setUp()[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="setUp" finished-at="2027-01-01T02:03:11Z" duration-ms="16" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- setUp -->
        <test-method signature="shaky()[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="shaky" finished-at="2027-01-01T02:03:11Z" duration-ms="0" status="SKIP">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[first]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: first
	at shop.CartTest.shaky(CartTest.java:11)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- shaky -->
        <test-method signature="rounds()[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="rounds" finished-at="2027-01-01T02:03:11Z" duration-ms="0" status="FAIL">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[off by one]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: off by one
	at shop.CartTest.rounds(CartTest.java:9)
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- rounds -->
        <test-method signature="shaky()[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="shaky" finished-at="2027-01-01T02:03:11Z" duration-ms="0" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- shaky -->
        <test-method signature="adds(int)[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="adds" data-provider="sizes" finished-at="2027-01-01T02:03:11Z" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[1]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- adds -->
        <test-method signature="adds(int)[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="adds" data-provider="sizes" finished-at="2027-01-01T02:03:11Z" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[2]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- adds -->
        <test-method signature="totals()[pri:0, instance:shop.CartTest@58651fd0]" started-at="2027-01-01T02:03:11Z" name="totals" finished-at="2027-01-01T02:03:11Z" depends-on-methods="shop.CartTest.rounds" duration-ms="0" status="SKIP">
          <exception class="java.lang.Throwable">
            <message>
              <![CDATA[Method CartTest.totals()[pri:0, instance:shop.CartTest@58651fd0] depends on not successfully finished methods]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.Throwable: Method CartTest.totals()[pri:0, instance:shop.CartTest@58651fd0] depends on not successfully finished methods
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.Throwable -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- totals -->
      </class> <!-- shop.CartTest -->
    </test> <!-- Command line test -->
  </suite> <!-- Command line suite -->
</testng-results>
