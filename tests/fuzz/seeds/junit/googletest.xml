<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="S">
<testcase name="a" file="a.cc" line="3" status="run" result="completed" time="0." classname="S"><properties><property name="k" value="v"/></properties></testcase>
<testcase name="b" classname="S"><failure message="a.cc:7&#x0A;why"><![CDATA[a.cc:7
why]]></failure></testcase>
<testcase name="DISABLED_c" status="notrun" classname="S"/>
</testsuite></testsuites>
