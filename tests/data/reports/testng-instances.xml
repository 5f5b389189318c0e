<?xml version="1.0" encoding="UTF-8"?>
<testng-results total="2" passed="1" failed="0" skipped="1">
  <reporter-output>
  </reporter-output>
  <suite started-at="2027-01-02T09:03:03Z" name="Command line suite" finished-at="2027-01-02T09:03:03Z" duration-ms="13">
    <groups>
    </groups>
    <test started-at="2027-01-02T09:03:03Z" name="Command line test" finished-at="2027-01-02T09:03:03Z" duration-ms="13">
      <class name="Cart">
        <test-method signature="pays()[pri:0, instance:Cart@1efbd816]" started-at="2027-01-02T09:03:03Z" name="pays" finished-at="2027-01-02T09:03:03Z" duration-ms="5" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- pays -->
        <test-method signature="pays()[pri:0, instance:Cart@66d2e7d9]" started-at="2027-01-02T09:03:03Z" name="pays" finished-at="2027-01-02T09:03:03Z" duration-ms="0" status="SKIP">
          <exception class="org.testng.SkipException">
            <message>
              <![CDATA[no card]]>
            </message>
          </exception> <!-- org.testng.SkipException -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- pays -->
      </class> <!-- Cart -->
    </test> <!-- Command line test -->
  </suite> <!-- Command line suite -->
</testng-results>
