<testsuites><testsuite name="o"><testsuite name="i"><error message="e"/></testsuite><testcase name="t" status="fail"><system-out>o</system-out></testcase></testsuite></testsuites>
