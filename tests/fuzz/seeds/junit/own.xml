<testsuites><testsuite name="S"><properties>
<property name="muster.format" value="1"/>
<property name="muster.rank" value="0"/>
<property name="muster.rank_count" value="1"/>
<property name="muster.world_size" value="1"/>
<property name="muster.case.0.sized" value="true"/>
<property name="muster.case.0.note" value="a.cc:1&#x0A;why"/>
<property name="muster.case.1.outcome" value="flaky"/>
<property name="muster.case.1.attempt" value="timed_out"/>
</properties>
<testcase name="a@1" classname="S"><error type="crashed, held up"/></testcase>
<testcase name="b" classname="S"/>
</testsuite></testsuites>
