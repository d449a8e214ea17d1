<?xml version="1.0"?><!-- c --><?p?><testsuite name="pytest"><properties><property name="gpu" value="0"/></properties>
<testcase classname="t" name="a"><failure message="no">t.py:9: in f
E  no &amp; &#65;
t.py:7: AssertionError</failure></testcase>
<testcase name="b"><error>panicked at a.rs:1:2:
at a.cpp:3</error></testcase>
<testcase name="c" classname="c" status="notrun"><skipped message="Insufficient resources"/></testcase>
<testcase name="d" result="interrupted"/>
<testcase time="0"/>
</testsuite>
